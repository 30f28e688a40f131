"""What any program needs: files, progress, limits, worker processes and clusters."""
