// Lets an adapter run a pipeline from its own code.

import { runPipeline } from "../pipeline.js";

/** @import { Fields } from "../types.js" */

/** @type {(page: unknown, pipeline: Fields[], context?: Fields) => Promise<unknown>} */
export const executePipeline = (page, pipeline, context) => runPipeline(page, pipeline, context?.args ?? {});
