// LAPACK's conventions. The 99s stand in triangles that must not be read.
func.func @main() {
  %a = stablehlo.constant dense<[[1.0, 2.0], [4.0, 4.0]]> : tensor<2x2xf64>
  %lu:3 = stablehlo.custom_call @lapack_dgetrf_ffi(%a) : (tensor<2x2xf64>) -> (tensor<2x2xf64>, tensor<2xi32>, tensor<i32>)
  check.expect_eq_const %lu#0, dense<[[4.0, 4.0], [0.25, 1.0]]> : tensor<2x2xf64>
  check.expect_eq_const %lu#1, dense<2> : tensor<2xi32>
  check.expect_eq_const %lu#2, dense<0> : tensor<i32>

  %upper = stablehlo.constant dense<[[4.0, 2.0], [99.0, 10.0]]> : tensor<2x2xf64>
  %root:2 = stablehlo.custom_call @lapack_dpotrf_ffi(%upper) {mhlo.backend_config = {uplo = 85 : ui8}}
      : (tensor<2x2xf64>) -> (tensor<2x2xf64>, tensor<i32>)
  check.expect_almost_eq_const %root#0, dense<[[2.0, 1.0], [0.0, 3.0]]> : tensor<2x2xf64>
  %own_root = stablehlo.cholesky %upper : tensor<2x2xf64>
  check.expect_eq %own_root, %root#0 : tensor<2x2xf64>

  // x transpose(upper) = b
  %b = stablehlo.constant dense<[[8.0, 20.0]]> : tensor<1x2xf64>
  %x = stablehlo.custom_call @lapack_dtrsm_ffi(%upper, %b) {mhlo.backend_config = {diag = 78 : ui8, side = 82 : ui8, trans_x = 84 : ui8, uplo = 85 : ui8}}
      : (tensor<2x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
  check.expect_almost_eq_const %x, dense<[[1.0, 2.0]]> : tensor<1x2xf64>

  %hermitian = stablehlo.constant dense<[[(2.0, 0.0), (0.0, 1.0)], [(99.0, 0.0), (2.0, 0.0)]]> : tensor<2x2xcomplex<f32>>
  %eigen:3 = stablehlo.custom_call @lapack_cheevd_ffi(%hermitian) {mhlo.backend_config = {mode = 78 : ui8, uplo = 85 : ui8}}
      : (tensor<2x2xcomplex<f32>>) -> (tensor<2x2xcomplex<f32>>, tensor<2xf32>, tensor<i32>)
  check.expect_almost_eq_const %eigen#1, dense<[1.0, 3.0]> : tensor<2xf32>

  %tall = stablehlo.constant dense<[[3.0], [4.0]]> : tensor<2x1xf64>
  %svd:5 = stablehlo.custom_call @lapack_dgesdd_ffi(%tall) {mhlo.backend_config = {mode = 83 : ui8}}
      : (tensor<2x1xf64>) -> (tensor<2x1xf64>, tensor<1xf64>, tensor<2x1xf64>, tensor<1x1xf64>, tensor<i32>)
  check.expect_almost_eq_const %svd#1, dense<5.0> : tensor<1xf64>
  %direction = stablehlo.dot %svd#2, %svd#3 : (tensor<2x1xf64>, tensor<1x1xf64>) -> tensor<2x1xf64>
  check.expect_almost_eq_const %direction, dense<[[0.6], [0.8]]> : tensor<2x1xf64>

  %qr:2 = stablehlo.custom_call @lapack_dgeqrf_ffi(%tall) : (tensor<2x1xf64>) -> (tensor<2x1xf64>, tensor<1xf64>)
  %q = stablehlo.custom_call @lapack_dorgqr_ffi(%qr#0, %qr#1) : (tensor<2x1xf64>, tensor<1xf64>) -> tensor<2x1xf64>
  check.expect_almost_eq_const %q, dense<[[-0.6], [-0.8]]> : tensor<2x1xf64>
  %turned = stablehlo.custom_call @lapack_dormqr_ffi(%qr#0, %qr#1, %b) {mhlo.backend_config = {left = false, transpose = false}}
      : (tensor<2x1xf64>, tensor<1xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
  check.expect_almost_eq_const %turned, dense<[[-20.8, 5.6]]> : tensor<1x2xf64>

  // With one tau, Q is the one reflection I - v v', for v = (1, 1, 0).
  %packed = stablehlo.constant dense<[[9.0, 9.0], [1.0, 9.0], [0.0, 9.0]]> : tensor<3x2xf32>
  %tau = stablehlo.constant dense<1.0> : tensor<1xf32>
  %column = stablehlo.constant dense<[[2.0], [3.0], [4.0]]> : tensor<3x1xf32>
  %reflected = stablehlo.custom_call @lapack_sormqr_ffi(%packed, %tau, %column) {mhlo.backend_config = {left = true, transpose = false}}
      : (tensor<3x2xf32>, tensor<1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  check.expect_eq_const %reflected, dense<[[-3.0], [-2.0], [4.0]]> : tensor<3x1xf32>
  %no_taus = stablehlo.constant dense<> : tensor<0xf32>
  %same = stablehlo.custom_call @lapack_sormqr_ffi(%packed, %no_taus, %column) {mhlo.backend_config = {left = true, transpose = true}}
      : (tensor<3x2xf32>, tensor<0xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  check.expect_eq %same, %column : tensor<3x1xf32>
  return
}
