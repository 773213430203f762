import { install, run } from "./instances.js";
import { decode } from "./pictures.js";
import { abort, request } from "./requests.js";
import * as shelf from "./shelf.js";

/** @internal All that a worker does. */
export const jobs = { request, abort, decode, install, run, ...shelf };

/** @internal */
export type Jobs = typeof jobs;
