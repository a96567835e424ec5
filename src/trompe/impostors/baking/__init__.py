"""From a model to an impostor: options, then a plan (given or searched for), then the views."""
