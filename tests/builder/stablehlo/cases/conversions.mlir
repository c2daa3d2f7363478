// Ops whose result, or whose body, has another type than their operands.
func.func @main() {
  %z = stablehlo.constant dense<[(0.0, 7.0), (0.25, 0.0)]> : tensor<2xcomplex<f64>>
  %truth = stablehlo.convert %z : (tensor<2xcomplex<f64>>) -> tensor<2xi1>
  check.expect_eq_const %truth, dense<[false, true]> : tensor<2xi1>

  // -2.0 is 0xC000, and 0x81 is -127.
  %half = stablehlo.constant dense<-2.0> : tensor<f16>
  %bits = stablehlo.bitcast_convert %half : (tensor<f16>) -> tensor<16xi1>
  check.expect_eq_const %bits, dense<[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]> : tensor<16xi1>
  %flags = stablehlo.constant dense<[[1, 0, 0, 0, 0, 0, 0, 1], [0, 1, 1, 0, 0, 0, 0, 0]]> : tensor<2x8xi1>
  %bytes = stablehlo.bitcast_convert %flags : (tensor<2x8xi1>) -> tensor<2xi8>
  check.expect_eq_const %bytes, dense<[-127, 6]> : tensor<2xi8>

  // As an unsigned number, -1 is the greatest.
  %signed = stablehlo.constant dense<[5, -1, 9]> : tensor<3xi8>
  %none = stablehlo.constant dense<0> : tensor<i8>
  %top = stablehlo.reduce(%signed init: %none) across dimensions = [0] : (tensor<3xi8>, tensor<i8>) -> tensor<ui8>
    reducer(%a: tensor<ui8>, %b: tensor<ui8>) {
      %c = stablehlo.maximum %a, %b : tensor<ui8>
      stablehlo.return %c : tensor<ui8>
    }
  check.expect_eq_const %top, dense<255> : tensor<ui8>

  // Both windows choose the 9, and 200 fits only the body's type.
  %peak = stablehlo.constant dense<[1, 9, 2]> : tensor<3xi8>
  %given = stablehlo.constant dense<100> : tensor<2xi8>
  %routed = "stablehlo.select_and_scatter"(%peak, %given, %none) ({
    ^bb0(%a: tensor<i8>, %b: tensor<i8>):
      %c = stablehlo.compare GE, %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i1>
      stablehlo.return %c : tensor<i1>
    }, {
    ^bb0(%a: tensor<i16>, %b: tensor<i16>):
      %c = stablehlo.add %a, %b : tensor<i16>
      stablehlo.return %c : tensor<i16>
    }) {window_dimensions = array<i64: 2>} : (tensor<3xi8>, tensor<2xi8>, tensor<i8>) -> tensor<3xi16>
  check.expect_eq_const %routed, dense<[0, 200, 0]> : tensor<3xi16>

  // The deviations' squares overflow f16, but their mean is 40,000 and its root 200.
  %x = stablehlo.constant dense<[[400.0], [-400.0], [0.0], [0.0], [0.0], [0.0], [0.0], [0.0]]> : tensor<8x1xf16>
  %one = stablehlo.constant dense<1.0> : tensor<1xf16>
  %norm:3 = "stablehlo.batch_norm_training"(%x, %one, %one) {epsilon = 0.0 : f32, feature_index = 1 : i64}
      : (tensor<8x1xf16>, tensor<1xf16>, tensor<1xf16>) -> (tensor<8x1xf16>, tensor<1xf16>, tensor<1xf16>)
  check.expect_eq_const %norm#0, dense<[[3.0], [-1.0], [1.0], [1.0], [1.0], [1.0], [1.0], [1.0]]> : tensor<8x1xf16>
  check.expect_eq_const %norm#2, dense<40000.0> : tensor<1xf16>
  return
}
