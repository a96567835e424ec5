// A camera, as seen from the space that a scatter's instances are in.

import { Frustum, Matrix4, Vector3, Vector4 } from "three";

/** @import { Box3, Camera } from "three" */

const matrix = new Matrix4();

export class Viewpoint {
  frustum = new Frustum();
  clipFromLocal = new Matrix4();
  /** A point if w is 1, and the direction towards an orthographic camera if w is 0. */
  eye = new Vector4();
  /** How many pixels a unit spans, at a distance of 1 if in perspective. */
  focal = 0;
  #position = new Vector3();

  /**
   * Returns whether anything changed.
   * @param {Camera} camera @param {Matrix4} worldFromLocal @param {number} height In pixels.
   */
  aim(camera, worldFromLocal, height) {
    const projection = camera.projectionMatrix;
    const isPerspective = projection.elements[15] === 0;
    const viewFromLocal = matrix.multiplyMatrices(camera.matrixWorldInverse, worldFromLocal);
    const focal =
      (Math.abs(projection.elements[5]) * height * (isPerspective ? 1 : matrix.getMaxScaleOnAxis())) / 2;
    const clipFromLocal = projection.clone().multiply(viewFromLocal);
    if (focal === this.focal && clipFromLocal.equals(this.clipFromLocal)) return false;

    this.focal = focal;
    this.clipFromLocal = clipFromLocal;
    this.frustum.setFromProjectionMatrix(clipFromLocal, camera.coordinateSystem, camera.reversedDepth);
    this.eye.set(0, 0, isPerspective ? 0 : 1, isPerspective ? 1 : 0).applyMatrix4(viewFromLocal.invert());
    if (isPerspective) this.eye.w = 1;
    else this.eye.normalize();
    this.#position.copy(this.eye);
    return true;
  }

  /** What sizes on screen are divided by. @param {Vector3} point */
  distanceTo(point) {
    return this.eye.w ? this.#position.distanceTo(point) : 1;
  }

  /** @param {Box3} box */
  distanceToBox(box) {
    return this.eye.w ? box.distanceToPoint(this.#position) : 1;
  }

  /** Not of unit length. @param {Vector3} point @param {Vector3} target */
  towardsEye(point, target) {
    return target.copy(this.#position).addScaledVector(point, -this.eye.w);
  }

  /** Grows away from the eye. @param {Vector3} point */
  depthOf(point) {
    return this.eye.w ? this.#position.distanceTo(point) : -this.#position.dot(point);
  }
}
