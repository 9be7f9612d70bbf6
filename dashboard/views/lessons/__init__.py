"""The lessons of the Learn page. Each module has a `show()`."""
