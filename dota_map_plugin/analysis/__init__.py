"""What lies behind a score: errors, sweeps, calibration, comparison and the label audit."""
