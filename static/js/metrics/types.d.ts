// The Python side is in engine/nablab_engine/probes/metrics.py.

interface ClassMetrics {
  confusion: NumberArray;
  ranking: {
    false_alarms: NumberArray;
    recall: NumberArray;
    precision: NumberArray;
    auc: number | null;
    average_precision: number;
  };
}

interface RegressionMetrics {
  true: NumberArray;
  predicted: NumberArray;
}
