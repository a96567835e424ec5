"""What users describe: scenes, actors, cameras, lights and collections. It needs no GPU."""
