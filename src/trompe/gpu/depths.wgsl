// Depth textures that are read as plain numbers. The names tell shaders.py how to bind them.

alias Depths = texture_2d<f32>;
alias DepthLayers = texture_2d_array<f32>;
