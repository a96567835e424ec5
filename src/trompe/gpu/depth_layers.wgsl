// Layers of depth that are read as plain numbers. The name tells shaders.py how to bind them.
alias DepthLayers = texture_2d_array<f32>;
