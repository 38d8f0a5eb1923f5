fn read(parameter: aws::SsmParameter) {
    parameter.value_wo();
}

fn main() {}
