import { connect } from "./core/connection.js";
import { featuresLoaded } from "./core/features.js";
import { resume } from "./core/resume.js";
import "./lessons/guidance.js"; // it hides a drill's settings before anything is drawn

connect(resume);
await featuresLoaded;
