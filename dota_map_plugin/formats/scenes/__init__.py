"""Where a data set keeps each scene's image and labels, and what the scene is called."""
