import type { ts as Ts } from "ts-morph";
import type { Codebase } from "../codebase.js";
import type { ProjectProgram } from "./program.js";

/** One compiler error. */
export interface Finding {
  file: string;
  /** The line and the column count from 1. */
  line: number;
  column: number;
  code: number;
  message: string;
  /** The line's text, which identifies the error after it has moved. */
  source: string;
}

const CANNOT_FIND_MODULE = 2307;
/** The errors for a file that is not under `rootDir`, or not in the project's list of files. */
const OUTSIDE_PROJECT = [6059, 6307];

export function toFindings(codebase: Codebase, config: string, diagnostics: readonly Ts.Diagnostic[]): Finding[] {
  const { view, compiler } = codebase;
  const errors = diagnostics.filter((diagnostic) => diagnostic.category === compiler.ts.DiagnosticCategory.Error);
  return errors.map(({ file, start = 0, code, messageText }) => {
    const { line, character } = file?.getLineAndCharacterOfPosition(start) ?? { line: 0, character: 0 };
    const name = file?.fileName ?? config;
    return {
      file: view.relative(name) ?? name,
      line: line + 1,
      column: character + 1,
      code,
      message: compiler.ts.flattenDiagnosticMessageText(messageText, "\n").replaceAll(`${view.root}/`, ""),
      source:
        file?.text
          .slice(Math.max(start - character, start - 200), Math.min(file.getLineEndOfPosition(start), start + 200))
          .trim() ?? "",
    };
  });
}

/** Whether an error comes only from how mfc reads the project, so that the project's own tools would not report it. */
function isFalseError({ codebase, project }: ProjectProgram, { code, message }: Finding): boolean {
  const named = /'([^']*)'/.exec(message)?.[1] ?? "";
  if (code === CANNOT_FIND_MODULE) return /\.(?:vue|svelte|astro)$/.test(named);
  const owner = OUTSIDE_PROJECT.includes(code) ? codebase.ownerOf(codebase.view.absolute(named)) : undefined;
  return owner !== undefined && owner !== project;
}

/** What `tsc` would report for these files, and for the project as a whole. */
export function findingsIn(compiled: ProjectProgram, files: readonly Ts.SourceFile[]): Finding[] {
  const { program, project, codebase } = compiled;
  const declares = project.options.declaration === true || project.options.composite === true;
  const inFile = (file: Ts.SourceFile): readonly Ts.Diagnostic[] => {
    const syntax = program.getSyntacticDiagnostics(file);
    const types = program.getSemanticDiagnostics(file);
    return declares && syntax.length + types.length === 0
      ? program.getDeclarationDiagnostics(file)
      : [...syntax, ...types];
  };
  const general = [...project.errors, ...program.getOptionsDiagnostics(), ...program.getGlobalDiagnostics()];
  const findings = toFindings(codebase, project.config, [...general, ...files.flatMap(inFile)]);
  return findings.filter((finding) => !isFalseError(compiled, finding));
}
