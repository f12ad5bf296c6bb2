"""Arrays in, arrays out: box conversions, pair search, IoU and suppression."""
