"""Measuring an impostor against its mesh."""
