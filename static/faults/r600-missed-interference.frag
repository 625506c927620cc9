// Shows the fault r600-missed-interference. Several values are live at once, for several groups.
precision mediump float;
uniform vec3 light;
uniform vec4 ambient;
varying vec4 colour;
varying vec3 normal;

void main() {
    float diffuse = max(dot(normalize(normal), light), 0.0);
    vec4 squared = colour * colour;
    gl_FragColor = (squared + colour) * (ambient + squared * diffuse) + colour;
}
