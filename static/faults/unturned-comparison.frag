// Shows the fault unturned-comparison. Eye space looks down -z, so both depths are negated.
precision mediump float;
uniform vec3 water;
uniform vec4 deep, shallow;
varying vec3 eye;

void main() {
    float depth = -eye.z;
    float surface = -water.z;
    gl_FragColor = depth < surface ? shallow : deep;
}
