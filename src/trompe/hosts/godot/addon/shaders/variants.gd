@tool
extends RefCounted
## Shaders that are made from an include and some flags. They are kept, so that none compiles twice.

static var _shaders: Dictionary[String, Shader]


## [param flags]: a true one is defined, and a text is defined with that value.
static func shader(include: ShaderInclude, flags: Dictionary, modes := PackedStringArray()) -> Shader:
	var code := "shader_type spatial;\n"
	for mode in modes:
		code += "render_mode %s;\n" % mode
	for flag: String in flags:
		if flags[flag]:
			code += "#define %s %s\n" % [flag, flags[flag]]
	code += '#include "%s"\n' % include.resource_path
	if code not in _shaders:
		TrompeClock.declare_uniforms()
		_shaders[code] = Shader.new()
		_shaders[code].code = code
	return _shaders[code]
