/** What an agent is told at each prompt, where its finished work is to land. */
export const LAND_RULE = [
  "mfc lands your work in this repository as one checked commit, but only when you say that it is finished.",
  "When the whole task is done, delete any scratch files that you made, and end your last reply with a line of its own",
  'of the form "Land: <commit subject>", outside any quotation or code block.',
  "Leave that line out if you are asking a question, waiting for something, or have changed nothing.",
  "You do not need to commit.",
].join(" ");
