"""The model file: one SQLite database of views and of what was learnt from them."""

from placerec_ros.io.model_file.lock import trainer_lock
from placerec_ros.io.model_file.model_file import ModelFile

__all__ = ["ModelFile", "trainer_lock"]
