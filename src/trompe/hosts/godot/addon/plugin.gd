@tool
extends EditorPlugin

const Importer := preload("importing/importer.gd")

var _importer := Importer.new()


func _enter_tree() -> void:
	add_import_plugin(_importer)


func _exit_tree() -> void:
	remove_import_plugin(_importer)


## Until now, Godot took the project's impostors for plain scenes.
func _enable_plugin() -> void:
	var files := EditorInterface.get_resource_filesystem()
	_claim_impostors(files.get_filesystem())
	files.scan()


func _claim_impostors(folder: EditorFileSystemDirectory) -> void:
	for index in folder.get_subdir_count():
		_claim_impostors(folder.get_subdir(index))
	for index in folder.get_file_count():
		var path := folder.get_file_path(index)
		var settings := ConfigFile.new()
		if not path.to_lower().ends_with(Importer.SUFFIX) or settings.load(path + ".import") != OK:
			continue
		if settings.get_value("remap", "importer", "") == "scene":
			settings.set_value("remap", "importer", Importer.NAME)
			settings.save(path + ".import")
