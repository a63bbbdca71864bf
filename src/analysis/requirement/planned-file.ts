/** A file that an entity needs. */
export interface PlannedFile {
  path: string;
  /** What to do in it, as a sentence without its full stop. */
  task: string;
  /** An existing file of the same kind, for the new one to imitate. */
  model?: string;
  /** The path is mfc's default, because neither the project nor .mfcrc shows where the file belongs. */
  isDefault?: boolean;
}
