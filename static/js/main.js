import { boot } from "./core/boot.js";
import { connect } from "./core/connection.js";
import { resume } from "./core/resume.js";

connect(resume);
// Each file in features/ adds its own part of the page.
await Promise.all(boot.features.map((path) => import(new URL(path, document.baseURI).href)));
