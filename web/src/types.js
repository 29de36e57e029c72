// The parts of the service's answers that the page reads.

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"stack" | "propagate" | "segment" | "edit" | "sample" | "evaluate"} kind
 * @property {"queued" | "running" | "succeeded" | "failed" | "canceled"} status
 * @property {{done: number, total: number}} progress
 * @property {string} created_at
 * @property {string | null} started_at
 * @property {string | null} finished_at
 * @property {string | null} parent
 * @property {number} slices
 * @property {number} width
 * @property {number} height
 * @property {{topology?: string, boundary?: string, uncertainty?: boolean,
 *   template_slice?: number[]}} settings
 * @property {{images?: Reading, image?: Reading, probability?: Reading,
 *   source?: {job: string, slice: number}}} input
 * @property {string[]} warnings
 * @property {{worth_checking?: number[], learned?: boolean, area_mean?: number,
 *   area_interval?: number[], standard_error?: number, r_hat?: number} | null} result
 * @property {boolean} [converged]
 * @property {ProblemBody | null} error
 * @property {Record<string, string>} metadata
 * @property {Record<string, string>} links
 */

/**
 * How a job's images were read.
 * @typedef {object} Reading
 * @property {string[]} files
 * @property {string} sample_type
 * @property {string} color
 * @property {string | null} spacing In micrometers, as `x,y` or `x,y,z`.
 */

/**
 * @typedef {object} SliceReport
 * @property {number} slice
 * @property {boolean} template
 * @property {number} segments
 * @property {[number, number]} shift
 * @property {number} quality
 * @property {string | null} flag
 */

/**
 * @typedef {object} TopologyEvent
 * @property {number} slice
 * @property {"birth" | "death" | "split" | "merge" | "swap"} kind
 * @property {number} x
 * @property {number} y
 * @property {number[]} ids
 * @property {number} confidence
 */

/** @typedef {{code: string, detail: string, field?: string}} ProblemBody */

/** @typedef {[x: number, y: number]} Place */

/** @typedef {string | number | boolean | File} FieldValue */

/**
 * A job's form. A list is a field that repeats.
 * @typedef {Record<string, FieldValue | FieldValue[]>} Fields
 */

export {};
