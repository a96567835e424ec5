"""The scenes that `trompe demo` shows. Every model and picture in them is made by code."""
