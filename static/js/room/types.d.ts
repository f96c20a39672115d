// The Python side is in app/nablab/server/room.py and app/nablab/workspace/lending.py.

interface Assignment {
  id: string;
  name: string;
  lesson: Lesson;
  is_closed: boolean;
}

interface Prediction {
  assignment: string;
  choice: number | null;
  is_final: boolean;
}

interface RoomNews {
  server: string | null;
  is_teacher: boolean;
  leads: boolean;
  following: boolean;
  stage: "open" | "private" | "empty";
  assignment: Assignment | null;
}

interface Sketch {
  picture: Picture | null;
  classes: number;
  range: [number, number];
  step: number;
  status: Status;
  losses: NumberArray;
  validation: { loss: number | null; accuracy: number | null };
}

interface Overview {
  students: number;
  following: number;
  tally: number[];
  wall: { id: string; name: string; sketch: Sketch }[];
}
