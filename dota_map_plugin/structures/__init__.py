"""Labels, detections and class names: columns of arrays, never an object a box."""

from .detections import Detections
from .labels import Labels

__all__ = ['Detections', 'Labels']
