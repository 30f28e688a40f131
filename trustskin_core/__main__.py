from trustskin_core.cli import main

main()
