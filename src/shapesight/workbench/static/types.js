// What the server sends. `payloads.py` writes it.

/** @import { Point } from "../../report/static/figures.js" */
/** @import { TableData } from "../../report/static/table.js" */

/**
 * @typedef {object} PictureState
 * @property {number} index
 * @property {string} title
 * @property {number} page
 * @property {number} epoch It is up to date if this is the job's.
 * @property {string} error
 * @property {number | null} count
 * @property {string} size The median length, with its unit.
 * @property {string} thumbnail Changes with the file; empty until there is one.
 * @property {boolean} complete
 */

/**
 * @typedef {object} Finishing
 * @property {"running" | "done" | "cancelled" | "failed"} status
 * @property {string} label
 * @property {number | null} share
 * @property {string} message
 * @property {string[]} remarks
 * @property {{ objects: number, pictures: number }} totals
 * @property {string[]} files
 * @property {string} command
 * @property {boolean} outdated Whether there have been edits since.
 */

/**
 * @typedef {object} JobState
 * @property {string} job
 * @property {number} revision
 * @property {number} epoch
 * @property {string} title
 * @property {string} output
 * @property {boolean} demo
 * @property {PictureState[]} pictures Those that have changed.
 * @property {{ name: string, colour: string, total: number, own: boolean }[]} classes
 * @property {number} examples
 * @property {number} minScore
 * @property {string} undo
 * @property {string} redo
 * @property {string[]} notes
 * @property {Finishing | null} finishing
 */

/**
 * @typedef {object} SceneHeader Rows count the objects and then the doubts, which scored just too low.
 * @property {number} index
 * @property {number} version
 * @property {string} file
 * @property {Point} size
 * @property {string[]} channels
 * @property {string} scale A pixel's size with its unit, if it is known.
 * @property {boolean} scaleByHand
 * @property {boolean} complete
 * @property {string} remark
 * @property {TableData} table
 * @property {number[]} edited
 * @property {[number, string][]} odd Rows and their reasons.
 * @property {number[]} unanswered
 * @property {number[]} unsure
 * @property {string[]} doubts Their names.
 * @property {{ kind: "include" | "exclude" | "wrong", rings: Point[][] }[]} shapes
 * @property {number[]} counts The lengths of the arrays that follow the header.
 */

export {};
