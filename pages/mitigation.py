"""Accuracy against each gap, for the strategies that `trustskin mitigate` compared."""
