import { connect } from "./core/connection.js";
import { featuresLoaded } from "./core/features.js";
import { resume } from "./core/resume.js";

connect(resume);
await featuresLoaded;
