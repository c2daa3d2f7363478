// Ops that take their sizes from operands.
func.func @main() {
  %x = stablehlo.constant dense<[10, 11, 12, 13, 14, 15]> : tensor<6xi32>
  %one = stablehlo.constant dense<1> : tensor<1xui64>
  %two = stablehlo.add %one, %one : tensor<1xui64>
  %three = stablehlo.add %two, %one : tensor<1xui64>
  %dims = stablehlo.concatenate %three, %two, dim = 0 : (tensor<1xui64>, tensor<1xui64>) -> tensor<2xui64>
  %rows = stablehlo.dynamic_reshape %x, %dims : (tensor<6xi32>, tensor<2xui64>) -> tensor<?x?xi32>
  check.expect_eq_const %rows, dense<[[10, 11], [12, 13], [14, 15]]> : tensor<3x2xi32>

  // Only the run knows these starts. They are 1, and written out twice.
  %level = stablehlo.constant dense<1.5> : tensor<1xf32>
  %start = stablehlo.convert %level : (tensor<1xf32>) -> tensor<1xui64>
  %again = stablehlo.convert %level : (tensor<1xf32>) -> tensor<1xui64>
  %limit = stablehlo.add %three, %again : tensor<1xui64>
  %block = stablehlo.real_dynamic_slice %x, %start, %limit, %one
      : (tensor<6xi32>, tensor<1xui64>, tensor<1xui64>, tensor<1xui64>) -> tensor<?xi32>
  check.expect_eq_const %block, dense<[11, 12, 13]> : tensor<3xi32>
  %alternate = stablehlo.real_dynamic_slice %x, %start, %limit, %two
      : (tensor<6xi32>, tensor<1xui64>, tensor<1xui64>, tensor<1xui64>) -> tensor<?xi32>
  check.expect_eq_const %alternate, dense<[11, 13]> : tensor<2xi32>

  // Here the result's type alone gives the size.
  %six = stablehlo.multiply %two, %three : tensor<1xui64>
  %odd = stablehlo.real_dynamic_slice %x, %start, %six, %two
      : (tensor<6xi32>, tensor<1xui64>, tensor<1xui64>, tensor<1xui64>) -> tensor<3xi32>
  check.expect_eq_const %odd, dense<[11, 13, 15]> : tensor<3xi32>
  return
}
