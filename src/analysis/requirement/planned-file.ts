/** A file that an entity needs. */
export interface PlannedFile {
  path: string;
  /** What to do in it, as a sentence without its full stop. */
  task: string;
  /** An existing file of the same kind. */
  model?: string;
  /** Nothing in the project or its configuration says that it belongs there. */
  isDefault?: boolean;
}
