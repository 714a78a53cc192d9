# Written by `headroom accept`. Commit this file; change it by accepting again.
format_version: 1
cases:
  model:
    ipu2x1:
      module: profile
      compiler_version: '3.3.0 (test fixture)'
      instrumentation: none
      metrics:
        accuracy.control_code_error: 74.29
        accuracy.exchange_code_error: 0
        accuracy.kernel_code_error: 48.84
        accuracy.kernel_state_error: 21.21
        accuracy.layers.control_code_error: 82.86
        accuracy.layers.exchange_code_error: 25
        accuracy.layers.kernel_code_error: 48.84
        accuracy.layers.kernel_state_error: 51.52
        accuracy.layers.missed_compute: 40
        accuracy.layers.missed_exchanges: 25
        accuracy.layers.missed_steps: 45.45
        accuracy.layers.peak_error: 45.8
        accuracy.layers.worst_step: 7
        accuracy.layers.worst_tile: 0
        accuracy.missed_compute: 20
        accuracy.missed_exchanges: 0
        accuracy.missed_steps: 18.18
        accuracy.peak_error: 42.71
        accuracy.worst_step: 7
        accuracy.worst_tile: 0
        code.control: 560
        code.exchange: 352
        code.kernel: 2072
        code.total: 2984
        graph.compute_sets: 5
        graph.edges: 60
        graph.exchanges: 4
        graph.steps: 11
        graph.variables: 40
        graph.vertices: 20
        memory.allocated: 5711
        memory.always_live: 4500
        memory.category.controlCode: 560
        memory.category.hostExchangeCode: 192
        memory.category.internalExchangeCode: 160
        memory.category.message: 1028
        memory.category.stack: 512
        memory.category.variable: 2376
        memory.category.vectorListDescriptor: 24
        memory.category.vertexCode: 2072
        memory.category.vertexInstanceState: 240
        memory.headroom: 636091
        memory.max_tile: 2885
        memory.peak_live: 5372
        memory.peak_step: 7
        memory.region.interleaved: 1343
        memory.region.non_interleaved: 4029
        memory.region.overflowed: 0
        memory.used: 5372
      breakdown:
        views:
          all:
            allocated: 5711
            used: 5372
            categories:
              controlCode: 560
              hostExchangeCode: 192
              internalExchangeCode: 160
              message: 1028
              stack: 512
              variable: 2376
              vectorListDescriptor: 24
              vertexCode: 2072
              vertexInstanceState: 240
            layers:
              - {name: '0', category: variable, bytes: 520, always_live: true}
              - {name: '1', category: message, bytes: 460}
              - {name: '1', category: variable, bytes: 412}
              - {name: '1', category: variable, bytes: 220, always_live: true}
              - {name: '(no layer)', category: controlCode, bytes: 560, always_live: true}
              - {name: '(no layer)', category: hostExchangeCode, bytes: 192, always_live: true}
              - {name: '(no layer)', category: internalExchangeCode, bytes: 160, always_live: true}
              - {name: '(no layer)', category: stack, bytes: 512, always_live: true}
              - {name: '(no layer)', category: vectorListDescriptor, bytes: 24, always_live: true}
              - {name: '(no layer)', category: vertexCode, bytes: 2072, always_live: true}
              - {name: '(no layer)', category: vertexInstanceState, bytes: 240, always_live: true}
            variables:
              - {name: vertexCode, category: vertexCode, bytes: 2072, always_live: true}
              - {name: controlCode, category: controlCode, bytes: 560, always_live: true}
              - {name: stack, category: stack, bytes: 512, always_live: true}
              - {name: 'Layer1/MatMul0/message', shape: 'float[115]', category: message, bytes: 460, source: 'model.py:9'}
              - {name: 'Layer1/MatMul0:0', shape: 'float[103]', category: variable, bytes: 412, source: 'model.py:10'}
              - {name: table, shape: 'float[102]', category: variable, bytes: 408, always_live: true, source: 'model.py:2'}
              - {name: vertexInstanceState, category: vertexInstanceState, bytes: 240, always_live: true}
              - {name: 'Layer1/MatMul0/weight', shape: 'float[55]', category: variable, bytes: 220, always_live: true, source: 'model.py:8'}
              - {name: hostExchangeCode, category: hostExchangeCode, bytes: 192, always_live: true}
              - {name: internalExchangeCode, category: internalExchangeCode, bytes: 160, always_live: true}
              - {name: 'Layer0/MatMul0/weight', shape: 'float[28]', category: variable, bytes: 112, always_live: true, source: 'model.py:5'}
              - {name: vectorListDescriptor, category: vectorListDescriptor, bytes: 24, always_live: true}
          tile:
            allocated: 2885
            used: 2716
            categories:
              controlCode: 280
              hostExchangeCode: 96
              internalExchangeCode: 80
              message: 448
              stack: 256
              variable: 1300
              vectorListDescriptor: 12
              vertexCode: 1028
              vertexInstanceState: 120
            layers:
              - {name: '0', category: variable, bytes: 292, always_live: true}
              - {name: '1', category: message, bytes: 208}
              - {name: '1', category: variable, bytes: 244}
              - {name: '1', category: variable, bytes: 100, always_live: true}
              - {name: '(no layer)', category: controlCode, bytes: 280, always_live: true}
              - {name: '(no layer)', category: hostExchangeCode, bytes: 96, always_live: true}
              - {name: '(no layer)', category: internalExchangeCode, bytes: 80, always_live: true}
              - {name: '(no layer)', category: stack, bytes: 256, always_live: true}
              - {name: '(no layer)', category: vectorListDescriptor, bytes: 12, always_live: true}
              - {name: '(no layer)', category: vertexCode, bytes: 1028, always_live: true}
              - {name: '(no layer)', category: vertexInstanceState, bytes: 120, always_live: true}
            variables:
              - {name: vertexCode, category: vertexCode, bytes: 1028, always_live: true}
              - {name: controlCode, category: controlCode, bytes: 280, always_live: true}
              - {name: stack, category: stack, bytes: 256, always_live: true}
              - {name: 'Layer1/MatMul0:0', shape: 'float[103]', category: variable, bytes: 244, source: 'model.py:10'}
              - {name: 'Layer1/MatMul0/message', shape: 'float[115]', category: message, bytes: 208, source: 'model.py:9'}
              - {name: table, shape: 'float[102]', category: variable, bytes: 188, always_live: true, source: 'model.py:2'}
              - {name: vertexInstanceState, category: vertexInstanceState, bytes: 120, always_live: true}
              - {name: 'Layer0/MatMul0/weight', shape: 'float[28]', category: variable, bytes: 104, always_live: true, source: 'model.py:5'}
              - {name: 'Layer1/MatMul0/weight', shape: 'float[55]', category: variable, bytes: 100, always_live: true, source: 'model.py:8'}
              - {name: hostExchangeCode, category: hostExchangeCode, bytes: 96, always_live: true}
              - {name: internalExchangeCode, category: internalExchangeCode, bytes: 80, always_live: true}
              - {name: vectorListDescriptor, category: vectorListDescriptor, bytes: 12, always_live: true}
        kernel_code:
          '0': 688
          '1': 372
        steps: 11
        curve_steps: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
        curve_bytes: [4500, 4864, 5112, 4852, 4640, 4772, 5196, 5372, 5196, 5124, 4680]
