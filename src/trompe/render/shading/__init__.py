"""The WGSL that techniques include, and the records that it reads."""
