PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE results (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL,  -- Shared by the cases of one run.
  time INTEGER NOT NULL,  -- When the case started, in microseconds since 1970.
  commit_id TEXT NOT NULL,
  machine TEXT NOT NULL,
  case_name TEXT NOT NULL,
  target TEXT NOT NULL,
  status TEXT NOT NULL,
  compiler_version TEXT NOT NULL,
  UNIQUE (case_name, target, time, session)
);
INSERT INTO results VALUES(1,'eed6a265acf13f23',1798185776515133,'first','test','model','ipu2x1','pass','3.3.0 (test fixture)');
CREATE TABLE metrics (
  result INTEGER NOT NULL REFERENCES results (id),
  name TEXT NOT NULL,
  value REAL NOT NULL,
  better TEXT,  -- Where the expectation file says which way is better.
  PRIMARY KEY (result, name)
) WITHOUT ROWID;
INSERT INTO metrics VALUES(1,'accuracy.control_code_error',74.290000000000006251,NULL);
INSERT INTO metrics VALUES(1,'accuracy.exchange_code_error',0.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.kernel_code_error',48.84000000000000341,NULL);
INSERT INTO metrics VALUES(1,'accuracy.kernel_state_error',21.210000000000000853,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.control_code_error',82.859999999999999435,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.exchange_code_error',25.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.kernel_code_error',48.84000000000000341,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.kernel_state_error',51.520000000000003128,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.missed_compute',40.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.missed_exchanges',25.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.missed_steps',45.450000000000002841,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.peak_error',45.799999999999997158,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.worst_step',7.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.layers.worst_tile',0.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.missed_compute',20.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.missed_exchanges',0.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.missed_steps',18.179999999999999715,NULL);
INSERT INTO metrics VALUES(1,'accuracy.peak_error',42.710000000000000854,NULL);
INSERT INTO metrics VALUES(1,'accuracy.worst_step',7.0,NULL);
INSERT INTO metrics VALUES(1,'accuracy.worst_tile',0.0,NULL);
INSERT INTO metrics VALUES(1,'code.control',560.0,NULL);
INSERT INTO metrics VALUES(1,'code.exchange',352.0,NULL);
INSERT INTO metrics VALUES(1,'code.kernel',2072.0,NULL);
INSERT INTO metrics VALUES(1,'code.total',2984.0,NULL);
INSERT INTO metrics VALUES(1,'graph.compute_sets',5.0,NULL);
INSERT INTO metrics VALUES(1,'graph.edges',60.0,NULL);
INSERT INTO metrics VALUES(1,'graph.exchanges',4.0,NULL);
INSERT INTO metrics VALUES(1,'graph.steps',11.0,NULL);
INSERT INTO metrics VALUES(1,'graph.variables',40.0,NULL);
INSERT INTO metrics VALUES(1,'graph.vertices',20.0,NULL);
INSERT INTO metrics VALUES(1,'memory.allocated',5711.0,NULL);
INSERT INTO metrics VALUES(1,'memory.always_live',4500.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.controlCode',560.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.hostExchangeCode',192.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.internalExchangeCode',160.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.message',1028.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.stack',512.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.variable',2376.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.vectorListDescriptor',24.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.vertexCode',2072.0,NULL);
INSERT INTO metrics VALUES(1,'memory.category.vertexInstanceState',240.0,NULL);
INSERT INTO metrics VALUES(1,'memory.headroom',636091.0,NULL);
INSERT INTO metrics VALUES(1,'memory.max_tile',2885.0,NULL);
INSERT INTO metrics VALUES(1,'memory.peak_live',5372.0,NULL);
INSERT INTO metrics VALUES(1,'memory.peak_step',7.0,NULL);
INSERT INTO metrics VALUES(1,'memory.region.interleaved',1343.0,NULL);
INSERT INTO metrics VALUES(1,'memory.region.non_interleaved',4029.0,NULL);
INSERT INTO metrics VALUES(1,'memory.region.overflowed',0.0,NULL);
INSERT INTO metrics VALUES(1,'memory.used',5372.0,NULL);
COMMIT;
PRAGMA application_id = 1212437069;
PRAGMA user_version = 1;
