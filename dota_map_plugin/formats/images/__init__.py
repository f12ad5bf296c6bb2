"""Image files into pixels, and back."""
