import { defineCommand } from "../command.js";
import { pathArgument } from "../input.js";
import { requiredOperand } from "../options.js";
import { landAndReport, landFlags, landOptions } from "./changing.js";

export const moveCommand = defineCommand({
  name: "move",
  describe: "Move a file or a folder, and fix what refers to it",
  operands: {
    from: requiredOperand("A tracked file or folder"),
    to: requiredOperand("Its new path, or a folder to move it into"),
  },
  options: landFlags,
  run: (args, invocation) =>
    landAndReport(invocation, (repository) => {
      const [from, to] = [pathArgument(args.from, repository.root), pathArgument(args.to, repository.root)];
      return repository.move(from, args.to.endsWith("/") ? `${to}/` : to, landOptions(args, invocation));
    }),
});

export const renameCommand = defineCommand({
  name: "rename",
  describe: "Rename a TypeScript or JavaScript declaration everywhere",
  operands: {
    file: requiredOperand("The file that declares it"),
    old: requiredOperand("A top-level name, or Outer.member"),
    new: requiredOperand("Its new name"),
  },
  options: landFlags,
  run: (args, invocation) =>
    landAndReport(invocation, (repository) =>
      repository.rename(pathArgument(args.file, repository.root), args.old, args.new, landOptions(args, invocation)),
    ),
});
