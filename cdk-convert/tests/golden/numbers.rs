use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let beyond_64_bits = Variable::<Number>::builder()
        .default(18446744073709551617_i128)
        .add_to(&stack, "beyond_64_bits");

    let accounts = Variable::untyped()
        .default(map! { "1234567890123456789" => "a", "1234567890123456788" => "b", "1.5" => "c" })
        .add_to(&stack, "accounts");

    stack.output(
        "numbers",
        object!({
            "1234567890123456789": accounts.at("1234567890123456789"),
            "sum": &beyond_64_bits + 18446744073709551617_i128,
            "beyond_128_bits": Expr::raw("-340282366920938463463374607431768211457")
                .cast::<Number>(),
            "fraction": Expr::raw("0.12345678901234567890123").cast::<Number>(),
            "text": template!(
                "{} {} {}",
                123456789012345678901234567890_i128,
                1e21,
                Expr::raw("1e400").cast::<Number>() / Expr::raw("1e399").cast::<Number>(),
            ),
            "list": [1, 9007199254740993_i64, 18446744073709551617_i128],
        }),
    );

    app.synth()
}
