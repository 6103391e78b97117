"""Reading and changing files. Paths reach the system as bytes, which Python 3.6 in the C locale needs."""

from thin_runtime.host.files.reader import FileReader
from thin_runtime.host.files.writer import FileWriter

__all__ = ["FileReader", "FileWriter"]
