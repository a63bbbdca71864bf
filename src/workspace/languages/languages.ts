import { cargo } from "./cargo.js";
import { go } from "./go.js";
import type { Language } from "./language.js";
import { node } from "./node.js";
import { php } from "./php.js";
import { python } from "./python.js";
import { ruby } from "./ruby.js";
import { yarn } from "./yarn.js";

export const LANGUAGES: Language[] = [node, yarn, cargo, go, python, ruby, php];
