import type { TaskStatus } from "../../task-status.js";
import type { Field } from "../markdown/fields.js";
import type { Line } from "../markdown/lines.js";
import type { Cell, Table } from "../markdown/table.js";
import type { Placed } from "./inline.js";

/** The index of each column that matters. `id` and `counter` are -1 where there is none. */
export type Columns = { status: number; title: number; id: number; counter: number; notes: number };
export type Row = { table: Table; columns: Columns; cells: Cell[] };

/** A line that may be a task: one with a box, or else a heading, list item or table row with a status. */
export type Entry = {
  line: Line;
  /** All that stands before the box: indentation and a bullet, a number or a heading's marks. */
  lead: string;
  /** The box as written, brackets included. */
  mark: string;
  /** Undefined for a mark that we do not know. */
  status: TaskStatus | undefined;
  title: string;
  form: "item" | "heading" | "bare" | "row";
  indent: number;
  /** Kiro marks an optional task with a star after its box. */
  optional?: boolean;
  /** Where a task without a box has its status. The first one decides. */
  stated?: Placed[];
  /** The id and the fields that the line has beside its title. */
  id?: string;
  fields?: Field[];
  row?: Row;
};
