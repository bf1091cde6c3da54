// The results of docs/results.md, as the pages read them. Types only.

/**
 * Which fields a row has depends on its view, and some are named after labels.
 * @typedef {Record<string, any>} Row
 */

/** @typedef {0 | 1} Side The baseline, or the only set; and the new side. */

/**
 * @typedef {object} ProfileSet
 * @property {string} selector
 * @property {string | null} from
 * @property {string | null} to
 * @property {number} profiles
 * @property {number | null} total
 */

/**
 * @typedef {object} Check
 * @property {string} name
 * @property {"ok" | "warn" | "fail" | "waived" | "unknown"} status
 * @property {string} detail
 * @property {string | null} fix
 * @property {string | null} stage What to add to the statement to apply the fix.
 */

/**
 * @typedef {object} Overall
 * @property {string} basis
 * @property {number | null} relative
 * @property {number | null} low
 * @property {number | null} high
 */

/**
 * @typedef {object} Result
 * @property {string} view
 * @property {string} statement
 * @property {string} type
 * @property {string} unit
 * @property {"delta" | "gauge"} [kind]
 * @property {boolean} [refused] The sides declare different workloads, so there are no rows.
 * @property {ProfileSet} [set]
 * @property {ProfileSet} [baseline]
 * @property {ProfileSet} [new]
 * @property {string} [verdict]
 * @property {string} [summary]
 * @property {string} [compared] How the rows take the new side.
 * @property {number | null} [detectable_percent]
 * @property {number | null} [ruled_out_percent]
 * @property {{mode: string, factor: number | null}} [scale]
 * @property {Overall} [overall]
 * @property {{unit: string, baseline: number, new: number}} [replicates]
 * @property {Check[]} [checks]
 * @property {(Partial<Result> & {label: string, value: string})[]} [each]
 * @property {number} [step] Of a series, in nanoseconds.
 * @property {Row[]} rows
 * @property {number} [rows_cut]
 * @property {string[]} warnings
 */

export {};
