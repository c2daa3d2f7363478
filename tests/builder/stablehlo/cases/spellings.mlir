// Rarer ways to write valid StableHLO.
!pair = tensor<2xsi16>
func.func @main() {
  %kept = stablehlo.constant dense_resource<"first.weights"> : !pair
  %plain = arith.constant dense<[+258, -2]> : !pair
  check.expect_eq %kept, %plain : !pair
  %flags = "stablehlo.constant"() {value = dense_resource<flags> : tensor<3xi1>} : () -> tensor<3xi1>
  check.expect_eq_const %flags, dense<[true, false, true]> : tensor<3xi1>

  %signal = stablehlo.constant dense<[[[1.0], [2.0], [3.0]]]> : tensor<1x3x1xf32>
  %taps = stablehlo.constant dense<[[[1.0, 10.0]], [[-1.0, 1.0]]]> : tensor<2x1x2xf32>
  %filtered = "stablehlo.convolution"(%signal, %taps) {
      dimension_numbers = #stablehlo.conv<raw
        input_feature_dimension = 2, input_spatial_dimensions = [1],
        kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0, kernel_spatial_dimensions = [2],
        output_batch_dimension = 2, output_feature_dimension = 0, output_spatial_dimensions = [1],>
      } : (tensor<1x3x1xf32>, tensor<2x1x2xf32>) -> tensor<2x2x1xf32>
  check.expect_eq_const %filtered, dense<[[[21.0], [32.0]], [[1.0], [1.0]]]> : tensor<2x2x1xf32>

  %outer = stablehlo.einsum %plain, %plain, config = "i,j->ij" : (!pair, !pair) -> tensor<2x2xi32>
  check.expect_eq_const %outer, dense<[[66564, -516], [-516, 4]]> : tensor<2x2xi32>

  %future = "stablehlo.async_start"(%plain) ({
    ^bb0(%p: !pair):
      %last = stablehlo.slice %p [1:2] : (!pair) -> tensor<1xi16>
      stablehlo.return %last : tensor<1xi16>
    }) : (!pair) -> !stablehlo.future<tensor<1xi16>>
  %done = "stablehlo.async_done"(%future) : (!stablehlo.future<tensor<1xi16>>) -> tensor<1xi16>
  check.expect_eq_const %done, dense<-2> : tensor<1xi16>

  // The second window reaches past the end, and is dropped whole.
  %base = stablehlo.constant dense<0> : tensor<4xi16>
  %at = stablehlo.constant dense<[[0], [3]]> : tensor<2x1xi32>
  %rows = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>
  %placed = "stablehlo.scatter"(%base, %at, %rows) ({
    ^bb0(%old: tensor<i16>, %new: tensor<i16>):
      stablehlo.return %new : tensor<i16>
    }) {scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1],
      scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1,
    >} : (tensor<4xi16>, tensor<2x1xi32>, tensor<2x2xi16>) -> tensor<4xi16>
  check.expect_eq_const %placed, dense<[1, 2, 0, 0]> : tensor<4xi16>
  return
}

func.func @no_operands_between_commas() {
  %x = stablehlo.constant dense<7> : tensor<i32>
  %y = stablehlo.dynamic_slice %x, , sizes = [] : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %y, dense<7> : tensor<i32>
  return
}

{-#
  external_resources: { mlir_reproducer: { pipeline: "builtin.module()", verify_each: true } },
  dialect_resources: {
    other: { flags: "0x0100000000" },
    builtin: { "first.weights": "0x020000000201FEFF", flags: "0x01000000010001" }
  }
#-}
