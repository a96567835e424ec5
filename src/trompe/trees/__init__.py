"""Starter trees, made by code so that the package ships no art."""
