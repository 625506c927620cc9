// Shows the fault gp-forwarding-distance. Some products wait two words for their adder.
uniform mat4 transform;
attribute vec4 position;

void main() {
    gl_Position = transform * position;
}
