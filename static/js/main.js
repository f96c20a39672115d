import { connect } from "./core/connection.js";
import { featuresLoaded } from "./core/features.js";
import { resume } from "./core/resume.js";
import { server } from "./core/server.js";
import "./lessons/guidance.js"; // it hides a drill's settings before anything is drawn

connect(server, resume);
await featuresLoaded;
