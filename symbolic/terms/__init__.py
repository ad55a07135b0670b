"""The language of terms and claims, and the functions that walk and rebuild them."""

from .language import *  # noqa: F403
from .traversal import *  # noqa: F403
