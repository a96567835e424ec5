// Work for a pass that is there only to take a timestamp.

@compute @workgroup_size(1)
fn main() {}
