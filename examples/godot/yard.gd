## A walled yard that is correct until a switch turns on a reported one-eye bug:
##     godot --path examples/godot -- --bug=toon,sky
## bugs.gdshaderinc describes each bug. Two more switches change the yard without harm: --crate adds a crate, and
## --effects adds glow, ambient occlusion and screen-space reflections.
extends Node3D

## In the order of the constants in bugs.gdshaderinc.
const BUGS: Array[String] = ["missing", "toon", "sky", "mirror", "shadows", "culling", "visor", "swapped", "late"]
const HALF_WIDTH_M := 7.0
enum Surface { STONE, TOON, WATER, PROP, LONE_PROP }

var _head_now := Transform3D()
var _mobile: Node3D


func _ready() -> void:
	var openxr := XRServer.find_interface("OpenXR")
	var bugs := _chosen_bugs()
	if not openxr or not openxr.is_initialized() or not bugs.all(BUGS.has):
		push_error("This needs an OpenXR runtime, and --bug must name some of %s" % [BUGS])
		get_tree().quit(1)
		return
	openxr.session_stopping.connect(get_tree().quit)
	get_viewport().use_xr = true
	RenderingServer.global_shader_parameter_set("bugs", bugs.reduce(func(bits, bug): return bits | 1 << BUGS.find(bug), 0))
	_add_environment("--effects" in OS.get_cmdline_user_args())
	_add_yard()
	_add_sign()
	for hand in [$Origin/LeftHand, $Origin/RightHand]:
		_add_shape(_box(0.04, 0.04, 0.14), Vector3.ZERO, Color.DIM_GRAY, Surface.STONE, hand)
	if "--crate" in OS.get_cmdline_user_args():
		_add_shape(_box(0.6, 0.6, 0.6), Vector3(-2.4, 0.3, -4.0), Color.PERU, Surface.PROP)
	if "visor" in bugs:
		_add_mesh(QuadMesh.new(), _material(preload("visor.gdshader")), $Origin/Head).extra_cull_margin = 1


func _process(delta: float) -> void:
	RenderingServer.global_shader_parameter_set("head_before", Projection(_head_now))
	_head_now = $Origin/Head.global_transform
	if _mobile:
		_mobile.rotate_y(0.5 * delta)


func _chosen_bugs() -> Array:
	for argument in OS.get_cmdline_user_args():
		if argument.begins_with("--bug="):
			return Array(argument.trim_prefix("--bug=").split(",", false))
	return []


func _add_environment(has_effects: bool) -> void:
	var environment := Environment.new()
	environment.background_mode = Environment.BG_COLOR
	environment.background_color = Color(0.19, 0.3, 0.47)
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color(0.6, 0.63, 0.7)
	if has_effects:
		environment.glow_enabled = true
		environment.glow_bloom = 0.2
		environment.ssao_enabled = true
		environment.ssr_enabled = true
	get_world_3d().environment = environment
	_add_mesh(_ball(400), _material(preload("sky.gdshader")), self).cast_shadow = 0


func _add_yard() -> void:
	var width_m := 2 * HALF_WIDTH_M
	_add_shape(_box(width_m, 0.2, width_m), Vector3(0, -0.1, 0), Color(0.6, 0.56, 0.48), Surface.STONE)
	_add_shape(_box(2.6, 0.04, 1.8), Vector3(-0.8, 0.02, -2.6), Color(0.05, 0.15, 0.2), Surface.WATER)
	for side in 4:
		var at := Vector3(0, 1.3, HALF_WIDTH_M).rotated(Vector3.UP, side * TAU / 4)
		var wall := _add_shape(_box(width_m, 2.6, 0.3), at, Color(0.7, 0.48, 0.38), Surface.STONE)
		wall.rotate_y(side * TAU / 4)
	for index in 12:
		var at := Vector3(0, 0, 4.4 + 0.6 * (index % 3)).rotated(Vector3.UP, 0.3 + index * TAU / 12)
		var colour := Color.from_hsv(fmod(index * 0.38, 1), 0.65, 0.85)
		if index % 4 == 1:
			_add_shape(_ball(0.5), at + Vector3(0, 0.5, 0), colour, Surface.TOON)
			_add_shape(_ball(0.3), at + Vector3(0, 1.2, 0), colour, Surface.TOON)
		else:
			var height_m := 0.8 + 0.5 * (index % 4)
			_add_shape(_box(0.7, height_m, 0.7), at + Vector3(0, height_m / 2, 0), colour, Surface.PROP).rotate_y(index)
	_add_shape(_box(0.5, 0.7, 0.5), Vector3(1.1, 0.35, -2.4), Color.ORANGE_RED, Surface.LONE_PROP)
	_mobile = _add_shape(_box(1.2, 0.2, 0.3), Vector3(2.2, 2.6, -3.4), Color.GOLD, Surface.PROP)


## Menus are often quad layers, which the runtime and not the app draws into the eyes.
func _add_sign() -> void:
	var page := SubViewport.new()
	page.size = Vector2i(256, 128)
	page.disable_3d = true
	page.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var words := Label.new()
	words.text = "THE\nYARD"
	words.position = Vector2(70, 5)
	words.add_theme_font_size_override("font_size", 42)
	page.add_child(words)
	add_child(page)
	var board := OpenXRCompositionLayerQuad.new()
	board.layer_viewport = page
	board.quad_size = Vector2(2, 1)
	board.position = Vector3(-1.5, 3.3, -HALF_WIDTH_M)
	$Origin.add_child(board)


func _add_shape(mesh: Mesh, at: Vector3, colour: Color, surface: Surface, parent: Node = self) -> MeshInstance3D:
	var material := _material(preload("surface.gdshader"))
	material.set_shader_parameter("colour", colour)
	material.set_shader_parameter("surface", surface)
	var shape := _add_mesh(mesh, material, parent)
	shape.position = at
	return shape


func _add_mesh(mesh: Mesh, material: Material, parent: Node) -> MeshInstance3D:
	var instance := MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = material
	parent.add_child(instance)
	return instance


func _material(shader: Shader) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = shader
	return material


func _box(x: float, y: float, z: float) -> BoxMesh:
	var box := BoxMesh.new()
	box.size = Vector3(x, y, z)
	return box


func _ball(radius_m: float) -> SphereMesh:
	var ball := SphereMesh.new()
	ball.radius = radius_m
	ball.height = 2 * radius_m
	ball.radial_segments = 24
	ball.rings = 12
	return ball
