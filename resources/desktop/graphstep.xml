<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <icon name="graphstep"/>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TensorFlow Lite model</comment>
    <icon name="graphstep"/>
    <glob pattern="*.tflite"/>
    <magic><match type="string" offset="4" value="TFL3"/></magic>
  </mime-type>
  <mime-type type="application/x-tensorflow-graph">
    <comment>TensorFlow graph</comment>
    <icon name="graphstep"/>
    <glob pattern="saved_model.pb"/>
    <!-- Any protocol buffer may be named so, and a more specific type should win. -->
    <glob pattern="*.pb" weight="30"/>
  </mime-type>
  <mime-type type="application/x-mxnet-symbol+json">
    <comment>MXNet symbol</comment>
    <sub-class-of type="application/json"/>
    <icon name="graphstep"/>
    <glob pattern="*-symbol.json"/>
  </mime-type>
  <mime-type type="application/x-graphstep+json">
    <comment>graphstep graph</comment>
    <sub-class-of type="application/json"/>
    <icon name="graphstep"/>
    <glob pattern="*.graph.json"/>
  </mime-type>
</mime-info>
